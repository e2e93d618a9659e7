# A case that needs pillar data brings its own file of this name.
