"""The page's templates, styles and scripts. `report.html` joins the sections."""
