validation: 0.865
test: 0.833
