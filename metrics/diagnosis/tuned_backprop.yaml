validation: 0.929
test: 0.910
