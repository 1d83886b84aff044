validation: 0.562
test: 0.536
