validation: 0.994
test: 0.994
leaks_patients: true
