validation: 0.323
test: 0.264
