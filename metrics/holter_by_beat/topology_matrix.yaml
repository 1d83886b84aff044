validation: 0.961
test: 0.960
leaks_patients: true
