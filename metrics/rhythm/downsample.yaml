validation: 0.583
test: 0.570
