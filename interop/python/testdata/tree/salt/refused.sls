refused:
  uplinks.refused: []
