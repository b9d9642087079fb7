# What the admin says about this plugin. `davit grant PLUGIN-NAME.wasm` adds the rights that it wants.
settings:
  sizes: {small: 10, large: 100}
