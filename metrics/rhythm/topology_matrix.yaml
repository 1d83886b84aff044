validation: 0.853
test: 0.825
