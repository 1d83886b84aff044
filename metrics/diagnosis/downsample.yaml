validation: 0.872
test: 0.868
