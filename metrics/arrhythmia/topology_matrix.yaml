validation: 0.890
test: 0.790
