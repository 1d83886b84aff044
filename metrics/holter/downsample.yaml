validation: 0.389
test: 0.240
