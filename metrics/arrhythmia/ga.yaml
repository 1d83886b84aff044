validation: 0.914
test: 0.763
