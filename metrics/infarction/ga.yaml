validation: 0.959
test: 0.926
