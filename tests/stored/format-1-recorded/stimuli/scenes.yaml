format: 1
scenes:
  s01:
    source: drawn shapes
    width_px: 1440
    height_px: 1080
    images:
      rgb: {file: s01_rgb.png, sha256: bae80e9e6ac9de2dab1f5bda419a68c90733a4891d55794dccce33ae9e90ceb6, simulated: true}
      event: {file: s01_event.png, sha256: c6ac8220a4bcdb80c798ab1cdb3cf8d68bbc6561bc4c357aef8089a260bb1a64, simulated: true,
        events: s01_event.npz}
    vehicles:
    - {left_px: 115.0, top_px: 665.0, width_px: 216.0, height_px: 129.0, label: car}
    - {left_px: 547.0, top_px: 691.0, width_px: 216.0, height_px: 129.0, label: car}
    areas:
      middle:
        rectangle: {left_px: 576.0, top_px: 432.0, width_px: 288.0, height_px: 216.0}
      road:
        polygon_px:
        - [0.0, 1080.0]
        - [288.0, 712.8000000000001]
        - [1152.0, 712.8000000000001]
        - [1440.0, 1080.0]
      ring: {mask: s01_ring.png}
  s02:
    source: drawn shapes
    width_px: 1440
    height_px: 1080
    images:
      rgb: {file: s02_rgb.png, sha256: ff347d418a8d08d81ea56978a50530e46e401c5ddb04aadc06224d90016c3a5d, simulated: true}
      event: {file: s02_event.png, sha256: d5b9fac0b5cc6598fa8489549a5a3a69c87d9e24cecb8193807adb4aa8ccb56b, simulated: true,
        events: s02_event.npz}
    vehicles:
    - {left_px: 115.0, top_px: 687.0, width_px: 216.0, height_px: 129.0, label: car}
    - {left_px: 547.0, top_px: 730.0, width_px: 216.0, height_px: 129.0, label: car}
    - {left_px: 979.0, top_px: 741.0, width_px: 216.0, height_px: 129.0, label: car}
    areas:
      middle:
        rectangle: {left_px: 576.0, top_px: 432.0, width_px: 288.0, height_px: 216.0}
      road:
        polygon_px:
        - [0.0, 1080.0]
        - [288.0, 712.8000000000001]
        - [1152.0, 712.8000000000001]
        - [1440.0, 1080.0]
      ring: {mask: s02_ring.png}
  s03:
    source: drawn shapes
    width_px: 1440
    height_px: 1080
    images:
      rgb: {file: s03_rgb.png, sha256: c514afd6648e801f8f92b6b6c16b5ca9c7d419cb18b08fa68c4a3acaf770c3ed, simulated: true}
      event: {file: s03_event.png, sha256: 8a1279fe57218ee16d48dd7d5b52d27fa0d0781c0b92e2373f93dea2f945fa19, simulated: true,
        events: s03_event.npz}
    vehicles:
    - {left_px: 115.0, top_px: 687.0, width_px: 216.0, height_px: 129.0, label: car}
    areas:
      middle:
        rectangle: {left_px: 576.0, top_px: 432.0, width_px: 288.0, height_px: 216.0}
      road:
        polygon_px:
        - [0.0, 1080.0]
        - [288.0, 712.8000000000001]
        - [1152.0, 712.8000000000001]
        - [1440.0, 1080.0]
      ring: {mask: s03_ring.png}
  s04:
    source: drawn shapes
    width_px: 1440
    height_px: 1080
    images:
      rgb: {file: s04_rgb.png, sha256: 75f5813889930023188e16c558ca614b4d3984bf3a0f380fa25f992148d9521d, simulated: true}
      event: {file: s04_event.png, sha256: 06708000cece640d98417e6fd58c226dda6693cf62fcd90f9e6b174034c077fb, simulated: true,
        events: s04_event.npz}
    vehicles:
    - {left_px: 115.0, top_px: 686.0, width_px: 216.0, height_px: 129.0, label: car}
    - {left_px: 547.0, top_px: 673.0, width_px: 216.0, height_px: 129.0, label: car}
    areas:
      middle:
        rectangle: {left_px: 576.0, top_px: 432.0, width_px: 288.0, height_px: 216.0}
      road:
        polygon_px:
        - [0.0, 1080.0]
        - [288.0, 712.8000000000001]
        - [1152.0, 712.8000000000001]
        - [1440.0, 1080.0]
      ring: {mask: s04_ring.png}
