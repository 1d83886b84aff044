validation: 0.184
test: 0.176
