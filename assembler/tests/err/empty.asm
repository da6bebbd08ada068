var nothing = 0
