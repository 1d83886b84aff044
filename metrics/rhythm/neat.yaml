validation: 0.835
test: 0.836
