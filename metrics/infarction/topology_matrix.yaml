validation: 0.947
test: 0.913
