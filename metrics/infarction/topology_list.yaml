validation: 0.945
test: 0.922
