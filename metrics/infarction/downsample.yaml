validation: 0.851
test: 0.818
