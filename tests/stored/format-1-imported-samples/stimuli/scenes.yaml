format: 1
scenes:
  harbour:
    source: harbour.png
    width_px: 1024
    height_px: 768
    images:
      rgb: {file: harbour_rgb.png, sha256: bda99f34f6a1fbc72b53db4f192568b58aa0d787a2b5bf404159299bba5c93b6}
    areas:
      middle:
        rectangle: {left_px: 409.6, top_px: 307.20000000000005, width_px: 204.8, height_px: 153.60000000000002}
      road:
        polygon_px:
        - [0.0, 768.0]
        - [204.8, 506.88]
        - [819.2, 506.88]
        - [1024.0, 768.0]
      ring: {mask: harbour_ring.png}
  market:
    source: market.png
    width_px: 1024
    height_px: 768
    images:
      rgb: {file: market_rgb.png, sha256: 8fc5f05f30ea7c44144ce22bdad17a2cb537b8507b330c5caea2a1dbcfde8aa5}
    areas:
      middle:
        rectangle: {left_px: 409.6, top_px: 307.20000000000005, width_px: 204.8, height_px: 153.60000000000002}
      road:
        polygon_px:
        - [0.0, 768.0]
        - [204.8, 506.88]
        - [819.2, 506.88]
        - [1024.0, 768.0]
      ring: {mask: market_ring.png}
  park:
    source: park.png
    width_px: 1024
    height_px: 768
    images:
      rgb: {file: park_rgb.png, sha256: 804366484de7d412f1b8210bd643e620773957ac811779df1a1630f8f1bc549c}
    areas:
      middle:
        rectangle: {left_px: 409.6, top_px: 307.20000000000005, width_px: 204.8, height_px: 153.60000000000002}
      road:
        polygon_px:
        - [0.0, 768.0]
        - [204.8, 506.88]
        - [819.2, 506.88]
        - [1024.0, 768.0]
      ring: {mask: park_ring.png}
