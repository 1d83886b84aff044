validation: 0.878
test: 0.845
