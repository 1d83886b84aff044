validation: 0.539
test: 0.484
