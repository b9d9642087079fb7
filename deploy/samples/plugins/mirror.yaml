settings: {}
