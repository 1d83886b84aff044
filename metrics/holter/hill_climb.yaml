validation: 0.173
test: 0.216
