validation: 0.962
test: 0.924
