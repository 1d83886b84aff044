validation: 0.960
test: 0.925
