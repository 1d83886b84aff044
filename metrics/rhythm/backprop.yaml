validation: 0.863
test: 0.831
