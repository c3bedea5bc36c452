format: 1
scenes:
  harbour:
    source: harbour.png
    width_px: 200
    height_px: 150
    images:
      rgb: {file: harbour_rgb.png, sha256: 711c9970ebfeb133435d2a28e4d4b2a65635836107b29865fd6f829fbc883f09}
    areas:
      middle:
        rectangle: {left_px: 80.0, top_px: 60.0, width_px: 40.0, height_px: 30.0}
      road:
        polygon_px:
        - [0.0, 150.0]
        - [40.0, 99.0]
        - [160.0, 99.0]
        - [200.0, 150.0]
      ring: {mask: harbour_ring.png}
  market:
    source: market.png
    width_px: 200
    height_px: 150
    images:
      rgb: {file: market_rgb.png, sha256: 1d4b7a2dc262edf49c1316e9b6666c0f9d00ff631a13a2802550f6b9d3ea8f96}
    areas:
      middle:
        rectangle: {left_px: 80.0, top_px: 60.0, width_px: 40.0, height_px: 30.0}
      road:
        polygon_px:
        - [0.0, 150.0]
        - [40.0, 99.0]
        - [160.0, 99.0]
        - [200.0, 150.0]
      ring: {mask: market_ring.png}
  park:
    source: park.png
    width_px: 200
    height_px: 150
    images:
      rgb: {file: park_rgb.png, sha256: 3b3db38859f93ce83e84339e506d05d88600ab36aa6cdcf50c5a8fa677f1ded0}
    areas:
      middle:
        rectangle: {left_px: 80.0, top_px: 60.0, width_px: 40.0, height_px: 30.0}
      road:
        polygon_px:
        - [0.0, 150.0]
        - [40.0, 99.0]
        - [160.0, 99.0]
        - [200.0, 150.0]
      ring: {mask: park_ring.png}
