validation: 0.909
test: 0.822
