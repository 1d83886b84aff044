validation: 0.982
test: 0.982
leaks_patients: true
