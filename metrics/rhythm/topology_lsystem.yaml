validation: 0.841
test: 0.834
