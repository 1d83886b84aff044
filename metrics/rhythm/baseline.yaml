validation: 0.859
test: 0.856
