validation: 0.350
test: 0.410
