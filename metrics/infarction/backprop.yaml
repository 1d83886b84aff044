validation: 0.963
test: 0.925
