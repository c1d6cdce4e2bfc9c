output: operations/generated
