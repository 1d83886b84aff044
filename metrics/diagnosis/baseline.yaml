validation: 0.935
test: 0.916
