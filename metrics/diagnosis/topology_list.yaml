validation: 0.917
test: 0.911
