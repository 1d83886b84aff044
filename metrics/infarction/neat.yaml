validation: 0.954
test: 0.910
