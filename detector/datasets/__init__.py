"""Reading COCO, Pascal VOC and YOLO data sets."""
