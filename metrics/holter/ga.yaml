validation: 0.324
test: 0.321
