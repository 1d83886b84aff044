validation: 0.977
test: 0.973
leaks_patients: true
