validation: 0.928
test: 0.910
