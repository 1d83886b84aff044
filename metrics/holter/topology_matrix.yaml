validation: 0.372
test: 0.296
