validation: 0.964
test: 0.933
