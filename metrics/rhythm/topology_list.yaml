validation: 0.850
test: 0.826
