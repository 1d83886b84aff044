validation: 0.924
test: 0.914
