format: jb-book
root: book/index
parts:
  - caption: Before you start
    chapters:
      - file: book/how-to-use
  - caption: "Part I: Geometric foundations and local dynamics"
    numbered: 1
    chapters:
      - file: lessons/foundations/three-questions
  - caption: "Part IV: Torque residuals"
    numbered: 1
    chapters:
      - file: lessons/residuals/reading-a-residual
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/glossary
      - file: book/sources
