validation: 0.971
test: 0.986
leaks_patients: true
