validation: 0.478
test: 0.304
