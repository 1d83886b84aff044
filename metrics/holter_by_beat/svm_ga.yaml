validation: 0.995
test: 0.998
leaks_patients: true
